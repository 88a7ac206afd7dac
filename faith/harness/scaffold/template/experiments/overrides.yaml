# Settings here apply to every experiment, for example `device: cuda` or `runtime: {wandb: online}`.
{}
