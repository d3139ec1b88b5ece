"""`tipstaff bench panel`: accuracy, calibration and speed of panels, beside crowd-kit."""
