"""Walking-Avoid and Push-Avoid on the 29-DoF Unitree G1."""
