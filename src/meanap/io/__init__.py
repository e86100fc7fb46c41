"""Opening files, working out the layout of tables, and writing safely."""
