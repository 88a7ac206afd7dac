# `faith tune task/penalty` writes this.
{}
