shop:
  target: prod
  outputs:
    prod: {type: spark, method: session, host: unused, schema: prod}
    pr: {type: spark, method: session, host: unused, schema: pr_1}
