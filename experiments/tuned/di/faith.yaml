# Chosen in 8 runs on validation starts. The paper's rewards need the boundary to a millimetre,
# which is far finer than the defaults aim for.
shield:
  doubling_spread: 0.001
safety:
  margin: 0.0015
  gamma_end: 0.99999
  huber_width: 0.01
