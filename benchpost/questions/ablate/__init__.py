"""Which ingredient of a method gives the gain?"""
