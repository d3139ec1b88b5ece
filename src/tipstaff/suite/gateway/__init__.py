"""`tipstaff bench gateway`: what a request costs the gateway, beside its peers in the same run."""
