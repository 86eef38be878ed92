"""Methods that return the table itself: repairing cells, dropping proxies, and the least change.

The repair sees each cell as a *token*: a label, or the bin of a number. It has four parts.

1. `screening.py` finds the columns that say nothing, which are left alone.
2. `exposure.py` holds the *gate*, which guesses each row's group. A row's *exposure* is how far
   that guess lies from the groups' shares. Rows that lean the same way form a *direction*, which
   is cut into *bands* by exposure, so that each band can be switched on alone.
3. `chain.py` learns each column's distribution from the columns before it, for each direction
   and for each band's mix. Its first column is the *lead*, a prediction of the target from
   `predictor.py`, in which rows keep their rank.
4. `transport.py` carries a row from the first of those distributions to the second, and
   `repairer.py` joins the four.
"""
