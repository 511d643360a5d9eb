version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: queries
    gen:
      go:
        package: sqlgen
        out: sqlgen
        sql_package: database/sql
        emit_prepared_queries: true
        omit_unused_structs: true
        query_parameter_limit: 2
