"""The figures. Each function draws on the matplotlib figure that it is given."""
