apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "straum.configMap" . | quote }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "straum.labels" . | nindent 4 }}
data:
  {{- /* Quoted, because a block would not keep tabs, CRLF or a byte-order mark. */}}
  spec.sql: {{ quote .Values.spec }}
