"""Tables and figures, each a pure function of the record and the registry."""
