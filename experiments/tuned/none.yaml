# For rows that use no tuned values.
{}
