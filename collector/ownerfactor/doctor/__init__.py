"""`ownerfactor doctor`: finding what would make ranking wrong or useless."""
