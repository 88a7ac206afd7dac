"""Any Gymnasium environment, with a function for h, behind the batched contract."""
