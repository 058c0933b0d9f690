edges: book/example/edges.csv
nodes: null
members: null
column: null
value: null
sigma_c: [0.1, 1, original]
n_targets: 4
methods: [dice, fcom_dice, disperse]
budgets: [0, 0.5, 1]
repeats: 2
