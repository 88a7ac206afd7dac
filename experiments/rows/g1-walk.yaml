g1-walk:
  trained:
    no-filter: {label: No Filter, method: g1-walker, seeds: [0], tables: [table1]}
