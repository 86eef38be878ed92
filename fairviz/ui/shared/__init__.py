"""What every page uses: the menu, the address, choosers and wording."""
