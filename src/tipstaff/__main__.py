from tipstaff.cli import main

main()
