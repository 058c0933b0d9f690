study: exposure
mu: [0.1, 0.3]
sigma_c: 1.0
min_community: 10
networks: [wiki, facebook, bitcoin]
methods: [dice, fcom_dice, safeness, modularity, disperse, redraw, omit]
audit_budgets: [1.0]
decoys: [0, 3]
audit_targets: 25
network_targets: 5
screen_methods: [dice, fcom_dice, disperse, disperse_wide]
budgets: [0.05, 0.2, 0.5, 1.0]
n_targets: null
variants: [no_rows, quarter_rows, half_rows, binary, counts, unaligned, neighbourhood]
variant_targets: 4
seed: 0
