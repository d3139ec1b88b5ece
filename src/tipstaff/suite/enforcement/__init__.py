"""`tipstaff bench enforcement`: tries what must not happen beside what must, and looks at what did."""
