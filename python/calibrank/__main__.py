from calibrank.cli import main

main()
