# A table for each kind of object. The digits after the prefix pick the range: user:12:cart is user 12.
scheme: range
nodes: [R0, R1, R2]
tables:
  - prefix: "user:"
    ranges:
      - {first: 1, last: 33, node: R0}
      - {first: 34, last: 66, node: R1}
      - {first: 67, last: 99, node: R2}
  - prefix: "order:"
    ranges:
      - {first: 1, last: 500, node: R1}
      - {first: 501, last: 1000, node: R2}
