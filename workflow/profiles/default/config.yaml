# One machine. Each job asks for its share of the memory, in thousandths.
cores: all
resources:
  memory_share: 1000
rerun-incomplete: true
scheduler: greedy
