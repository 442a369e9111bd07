# Copy this to Grafana's provisioning/datasources folder, and import dashboard.json.
# It reaches `straum demo` on the same machine.
apiVersion: 1
datasources:
  - name: Straum
    uid: straum
    type: postgres
    url: 127.0.0.1:8432
    user: straum
    jsonData:
      database: straum
      sslmode: disable
      postgresVersion: 1500
      # The narrowest bucket of the views. A shorter interval would cut one, and be refused.
      timeInterval: 1h
