"""What every stage uses: arrays, amounts, estimates, errors and their wording."""
