"""The service that answers hooks after `tipstaff setup`. The first hook starts it, and it exits when idle."""
