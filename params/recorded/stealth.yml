study: stealth
networks: [cora, citeseer]
rates: [0.05, 0.1, 0.15, 0.2, 0.25, 0.3]
neutral_rates: [0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.5, 0.75, 1, 1.5, 2, 3]
primed_rate: 0.15
covert_shares: [0.5, 0.7, 0.9]
checkpoints: 10
probes: 500
epochs: 100
repeats: 3
