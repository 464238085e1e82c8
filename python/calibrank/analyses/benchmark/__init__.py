"""Which of several scores puts the true items first?"""
