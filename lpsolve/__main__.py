from lpsolve.commands import main

main()
