edges: book/example/edges.csv
nodes: null
members: null
column: null
value: null
sigma_c: [1, original]
n_targets: 2
methods: [dice, fcom_dice]
budgets: [0, 1]
repeats: 1
detector: {steps: 5}
