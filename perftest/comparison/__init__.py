"""What perftest/compare is made of."""
