"""What has been measured, what it was made from, and whether that is still so."""
