"""`ownerfactor setup`: the drop-ins, the service and the account that they run as."""
