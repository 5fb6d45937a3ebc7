"""What runs on a desktop: recording its use, advertising that, and the owner's controls."""
