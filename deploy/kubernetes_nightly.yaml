# One pod, with Spark's local master. Create the settings first:
#   kubectl create configmap sparknlp-embed --from-file conf/nightly.toml
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sparknlp-embed-nightly
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 72000
      podFailurePolicy:
        rules: # bad input and a held-back version stay so on a retry
          - action: FailJob
            onExitCodes: { operator: In, values: [2, 3] }
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: nightly
              image: sparknlp-embed:0.2.0
              args:
                - spark-submit
                - --master=local[8]
                - /opt/jobs/nightly_retrain.py
                - --config=/conf/nightly.toml
                - --input=s3://BUCKET/text
                - --output=s3://BUCKET/store
              resources:
                requests: { cpu: "8", memory: 16Gi }
                limits: { memory: 16Gi }
              volumeMounts:
                - { name: conf, mountPath: /conf }
          volumes:
            - name: conf
              configMap: { name: sparknlp-embed }
