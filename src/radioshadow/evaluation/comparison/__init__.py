"""Any methods on the same frames under the same attacks, over several seeds."""
