"""Is this genome-wide ranking any good?"""
