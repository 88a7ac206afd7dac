# A source's policy, with nothing between it and the robot.
learn: false
