# `faith tune task/ppo` writes this.
{}
