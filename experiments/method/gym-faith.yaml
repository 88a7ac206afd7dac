# The name that studies made with `faith init` may give it.
extends: faith
