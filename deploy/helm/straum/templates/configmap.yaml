apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "straum.metadata" . | nindent 2 }}
data:
  {{- /* Quoted, because a block would not keep tabs, CRLF or a byte-order mark. */}}
  spec.sql: {{ quote .Values.spec }}
