;;; One thread sends batches of orders down a channel, and three book them in shared accounts. Objects pass
;;; between threads, and old ones keep gaining references to young ones. The totals do not depend on who books
;;; what.

(define-record-type order (make-order customer lines) order? (customer order-customer) (lines order-lines))
(define-record-type account (make-account spent history) account? (spent spent) (history history))

(define accounts (vector-map (lambda (i) (box (make-account 0 '()))) (make-vector (scaled 20000))))
(define batches (make-channel))
(define sold (make-hash-table))
(define sold-lock (make-mutex))

(define (random-order)
  (make-order (random (vector-length accounts))
              (map (lambda (i) (cons (string-append "item-" (number->string (random 40))) (+ 1 (random 99))))
                   (iota (+ 1 (random 5))))))

(define (at-most n items)
  (if (or (= n 0) (null? items)) '() (cons (car items) (at-most (- n 1) (cdr items)))))

;; Takes no lock: if another clerk gets in first, it starts over.
(define (book! order)
  (let* ((cell (vector-ref accounts (order-customer order)))
         (old (unbox cell))
         (new (make-account (fold + (spent old) (map cdr (order-lines order)))
                            (at-most 6 (cons order (history old))))))
    (unless (box-cas! cell old new) (book! order))))

(define (count-sales! order)
  (hash-table-update!/default sold (caar (order-lines order)) (lambda (n) (+ n 1)) 0))

(define (clerk)
  (do ((batch (channel-take! batches) (channel-take! batches)) (booked 0 (+ booked (length batch))))
      ((not batch) booked)
    (for-each book! batch)
    (with-mutex sold-lock (lambda () (for-each count-sales! batch)))))

(define clerks (map (lambda (i) (spawn clerk)) (iota 3)))

(do ((i 0 (+ i 1))) ((= i (scaled 1000)))
  (channel-put! batches (map (lambda (i) (random-order)) (iota 250))))
(for-each (lambda (thread) (channel-put! batches #f)) clerks)

(print (apply + (map join clerks)) " orders booked")
(print (fold (lambda (cell total) (+ total (spent (unbox cell)))) 0 (vector->list accounts)) " spent")
(print "most often first: "
       (car (sort (sort (hash-table->alist sold) (lambda (a b) (string<? (car a) (car b))))
                  (lambda (a b) (> (cdr a) (cdr b))))))
