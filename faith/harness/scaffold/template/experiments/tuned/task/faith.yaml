# `faith tune task/faith` writes this.
{}
