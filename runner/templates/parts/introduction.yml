# It rewrites only what stands between its marks. The rest is yours: add steps and secrets there.
# To make a marked part yours, delete its two marks.
