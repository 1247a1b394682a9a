"""Reading back what tasks have done."""
