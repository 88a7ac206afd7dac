"""The methods FAITH is compared with, one file each."""
