from lesionseg.cli import main

main()
