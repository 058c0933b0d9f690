edges: book/example/edges.csv
nodes: null
members: null
column: null
value: null
sigma_c: [0.01, 0.1, 0.5, 1, 2, 5, original]
n_targets: null
methods: [dice, fcom_dice, disperse]
budgets: [0, 0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1]
repeats: 50
