from cloudhop.cli import main

main()
