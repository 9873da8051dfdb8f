from meshflock.cli.main import main

main()
