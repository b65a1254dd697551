from phonoprime.cli import main

main()
