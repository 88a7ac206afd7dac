pendulum: {title: Pendulum-v1 with a speed limit}
reacher: {title: Reacher-v5 with the fingertip in a corridor}
